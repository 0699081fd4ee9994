"""Input preparation for pretrained transformers: word pieces, windows, boxes and page images."""
