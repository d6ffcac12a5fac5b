"""Photos as a layer of a corpus side. What networks make of them is in `matrex.neural.photos`."""
