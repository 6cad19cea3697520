"""`dmlcheck doctor`: checks this machine, an application's folder, or the rules on a device."""
