"""Runs from URLs. Listing them asks the service little; logs are fetched only if they are read."""
