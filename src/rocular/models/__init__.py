"""Models of the ROC curve, the search model, and the one fitter that serves them all."""
