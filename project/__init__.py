"""The scripts that the commands in project.yml run."""
