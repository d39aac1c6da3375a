"""An offline workstation for mammography, breast ultrasound and histology."""

__version__ = "0.1.0"

NOTICE = "Research software, not a cleared medical device."
