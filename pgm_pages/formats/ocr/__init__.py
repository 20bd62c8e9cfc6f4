"""Files of OCR, which hold one page each or a run of pages."""
