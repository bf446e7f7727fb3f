"""What the model reads in a text: its plain letters, words, sentences and language."""
