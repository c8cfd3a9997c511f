"""Sphinx configuration for the API reference, which is generated from the docstrings."""

import sparse_life

project = "Sparse Life"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "code"
html_theme = "nature"
html_show_copyright = False
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True, "inherited-members": "tuple,BaseException"}
napoleon_use_ivar = True

# autodoc reads the module's namespace directly, so the lazy imports are resolved first.
for name in sparse_life.__all__:
    getattr(sparse_life, name)
