"""The DICOM network."""
