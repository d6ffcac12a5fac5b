"""Case and punctuation for bare text, and the translator of speech that stands on them."""
