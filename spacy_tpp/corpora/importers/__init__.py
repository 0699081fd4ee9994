"""Import labelled datasets and Label Studio exports as Docs. Each format has one module."""
