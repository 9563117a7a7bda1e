from PIL import Image


def load_images(paths):
    return [{"img": Image.open(path).copy()} for path in paths]
