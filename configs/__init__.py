"""The bundled models and their recipes, stroke prototypes, and example settings and forms."""
