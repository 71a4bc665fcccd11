"""Systems: a front end and a back end that together give evidence for each class."""
