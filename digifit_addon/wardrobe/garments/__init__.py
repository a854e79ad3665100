"""Adding, importing, refitting and weighting garments."""
