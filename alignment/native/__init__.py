"""The native aligner: two HMMs that learn from each other, and need nothing but the corpus."""
