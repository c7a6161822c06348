"""The figures of chapter 2 of Sutton and Barto's Reinforcement Learning (2018), and some beyond it."""
