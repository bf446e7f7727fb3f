"""The protocol that Google's Perspective API had, v1alpha1."""
