"""Events become attempts: results, failures, verdict and caveats. It knows no format."""
