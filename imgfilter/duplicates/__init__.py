"""Whether two pictures, or two texts, are copies of each other, and which copy is better."""
