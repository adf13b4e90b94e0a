"""The protocols of the DriftLens paper and of Kanniainen's poster, for any set of detectors."""
