"""`sparsedoc predict`: a long job from many documents to a folder of results."""
