"""The loop that makes a study's runs, within its limits, and resumes it."""
