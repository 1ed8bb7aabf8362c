"""What pyproject.toml cannot say: build the C core with cffi, as one wheel for every Python from 3.11."""

from setuptools import setup

setup(cffi_modules=["csrc/build_core.py:builder"], options={"bdist_wheel": {"py_limited_api": "cp311"}})
