"""The report page, the form for a finding's details, and the patient timeline."""
