"""Those who try to learn sex, accent or identity from what a system lets out."""
