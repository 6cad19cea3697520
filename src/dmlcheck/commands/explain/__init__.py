"""`dmlcheck explain`: reads error logs, and describes codes, rules and operators."""
