"""Read counts of genes, as sequencing gives them."""
