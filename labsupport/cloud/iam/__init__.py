"""Who is calling, and the one evaluator that decides whether they may."""
