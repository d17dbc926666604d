def estimate(workspace, sources):
    return 0, 0
