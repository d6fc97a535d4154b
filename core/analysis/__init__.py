"""From stored predictions to curves, slices and examples. Nothing here trains, writes or draws."""
