"""PDF, DICOM, CSV and JSON out."""
