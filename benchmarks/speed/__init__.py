"""Speed and size, each as a ratio against a baseline that is measured in the same run."""
