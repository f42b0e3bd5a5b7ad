"""Teams as data: who the members are, and who may hand work to whom."""
