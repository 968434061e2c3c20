"""Random streams, linear algebra and integrals, which know nothing of classification."""
