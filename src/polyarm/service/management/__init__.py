"""What is done to an experiment now and then: creating, changing, reporting, exporting and deleting."""
