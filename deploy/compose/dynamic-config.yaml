# The server needs this file. decom needs no setting in it.
{}
