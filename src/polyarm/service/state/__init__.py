"""An experiment in memory: its arms, its learner and its report's figures, all of which follow from its log."""
