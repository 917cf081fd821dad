"""The models that are compared. A module for one that has bits has two functions:

train(text: Path, folder: Path, **options)      leaves the model's files in the folder
load(folder: Path, **options)                   gives a function from a text to its bits
"""
