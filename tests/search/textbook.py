import math

from helpers import backed_off


def sentence_score(orders, words):
    words = ["<s>", *(word if word in orders[0] else "<unk>" for word in words), "</s>"]
    return math.log(10) * sum(backed_off(orders, words[:i], words[i]) for i in range(1, len(words)))
