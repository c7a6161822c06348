"""The logs of Vowpal Wabbit and Azure Personalizer, as tables of decisions."""
