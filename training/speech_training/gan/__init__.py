"""The adversarial pack: the VAE's model, an adversary for each attribute, and a generator."""
