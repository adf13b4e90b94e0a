"""The whole pipeline on handwritten digits, with nothing to set up."""
