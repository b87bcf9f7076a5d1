"""Problems, sampling and labellers of the shipped sets; make.py is the command."""
