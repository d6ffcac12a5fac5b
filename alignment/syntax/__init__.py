"""The syntax-enhanced aligner (Ma, Ozdowska, Sun and Way 2008)."""
