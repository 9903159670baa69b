"""What reports and plots are made of: the parts of a page, and the style of a picture."""
