"""Files, folders, archives, standard input and CI services yield bytes and labels."""
