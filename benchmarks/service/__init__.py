"""The live service: its rate, its durability under kills, and the error rates of its verdict."""
