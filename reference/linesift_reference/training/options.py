"""The declarations of options that several methods share."""

from ..features.stream import parse_feature_names
from ..options import Option

FEATURES = Option("as in mfcc,delta", "A,B", check=parse_feature_names)
NORMALISE = Option("subtract the mean of the features")
DISCRIMINATIVE = Option("refine by discriminative training")
