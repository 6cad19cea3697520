"""`dmlcheck compare`: whether models give the same outputs, and at which node they first differ."""
