"""Every learner and command, through each interface, on tables of awkward shapes."""
