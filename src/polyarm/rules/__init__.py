"""How an arm is picked from a model's beliefs."""
